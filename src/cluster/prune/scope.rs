//! The label selectors that bound a prune, and the prunes that are refused outright.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Result, bail};

use crate::bundle::{Bundle, Item, Origin, Settings};
use crate::cluster::ownership::labels::{self, ENVIRONMENT, UNIT};
use crate::manifest::Object;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub prune_protected: bool,
    pub allow_empty: bool,
    /// Report controllers' copies too.
    pub verbose: bool,
}

/// The objects of one environment that have, or lack, some unit's label.
#[derive(Debug, PartialEq)]
pub(crate) struct Scope {
    environment: String,
    units: Units,
}

#[derive(Debug, PartialEq)]
enum Units {
    /// All but these hand-applied ones.
    Routed(Vec<String>),
    One(String),
    All,
}

impl Scope {
    fn new(environment: &str, units: Units) -> Self {
        let environment = environment.to_owned();
        Self { environment, units }
    }

    pub(super) fn has(&self, object: &Object) -> bool {
        let unit = object.label(UNIT);
        object.label(ENVIRONMENT) == Some(&self.environment)
            && match &self.units {
                Units::Routed(spared) => spared.iter().all(|name| unit != Some(name)),
                Units::One(name) => unit == Some(name),
                Units::All => true,
            }
    }

    /// Whether what the hand-applied `unit` applied was asked for by name.
    pub(super) fn covers_hand_applied(&self, unit: &str) -> bool {
        match &self.units {
            Units::Routed(_) => false,
            Units::One(name) => name == unit,
            Units::All => true,
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Units::One(name) = &self.units {
            write!(f, "the unit \"{name}\" in ")?;
        }
        write!(f, "the environment \"{}\"", self.environment)
    }
}

/// One selector for all of `scopes`, so that each kind is listed once. It may find more than they have.
pub(super) fn selector(scopes: &[Scope]) -> String {
    let environments = scopes
        .iter()
        .map(|scope| scope.environment.as_str())
        .collect();
    let unit = |scope| match scope {
        &Scope {
            units: Units::One(ref name),
            ..
        } => Some(name.as_str()),
        _ => None,
    };
    let units: Option<BTreeSet<&str>> = scopes.iter().map(unit).collect();
    let selector = labels::selector(&environments, units.as_ref());
    match scopes {
        [
            Scope {
                units: Units::Routed(spared),
                ..
            },
        ] if !spared.is_empty() => {
            format!("{selector},{UNIT} notin ({})", spared.join(","))
        }
        _ => selector,
    }
}

/// For `ekn delete`, whose `targets` need not be declared any more.
pub(crate) fn scopes_to_delete(settings: &Settings, targets: &[String]) -> Result<Vec<Scope>> {
    if targets.is_empty() {
        return Ok(vec![Scope::new(
            labels::environment(settings, None)?,
            Units::All,
        )]);
    }
    let scope = |name: &String| {
        let label = settings
            .units
            .get(name)
            .map(|unit| unit.stamp.labels.get(UNIT));
        if !labels::is_value(name) || label.is_some_and(|label| label != Some(name)) {
            bail!(
                "the objects of the unit \"{name}\" cannot be found, since they lack the label {UNIT}={name}\n  \
                 Remove them from the configuration, and run `ekn kubeapply --prune`."
            );
        }
        let environment = labels::environment(settings, Some(name))?;
        Ok(Scope::new(environment, Units::One(name.clone())))
    };
    targets.iter().map(scope).collect()
}

/// One scope for each of `targets`, whose dependencies are never pruned, or one for the instance.
pub(crate) fn scopes(bundle: &Bundle, targets: &[String], options: Options) -> Result<Vec<Scope>> {
    if targets.is_empty() {
        return Ok(vec![whole(bundle, options)?]);
    }
    let scopes = targets.iter().map(|name| of_unit(bundle, name, options));
    scopes.collect()
}

fn whole(bundle: &Bundle, options: Options) -> Result<Scope> {
    let environment = labels::environment(&bundle.settings, None)?;
    if !options.allow_empty && bundle.items.iter().all(|i| i.origin == Origin::Nested) {
        bail!(
            "nothing is declared, so --prune would delete everything of the environment \"{environment}\"\n  \
             If that is meant, add --allow-empty."
        );
    }
    // A name that cannot be a label's value is on no object, and would spoil the selector.
    let spared = (bundle.settings.units.iter())
        .filter(|(name, unit)| unit.hand_applied && labels::is_value(name))
        .map(|(name, _)| name.clone());
    Ok(Scope::new(environment, Units::Routed(spared.collect())))
}

fn of_unit(bundle: &Bundle, name: &str, options: Options) -> Result<Scope> {
    let environment = labels::environment(&bundle.settings, Some(name))?;
    let items: Vec<&Item> = (bundle.items.iter())
        .filter(|item| item.unit.as_deref() == Some(name))
        .collect();
    let is_mislabelled = |item: &&&Item| {
        let stamped = item.stamp.labels.get(UNIT).map(String::as_str);
        stamped.or(item.object.label(UNIT)) != Some(name)
    };
    let example = items.iter().find(is_mislabelled);
    let constant = bundle.settings.unit(name)?.stamp.labels.get(UNIT);
    if example.is_some() || constant.is_some_and(|label| label != name) || !labels::is_value(name) {
        let example = example.map(|item| format!("\n  {}", item.describe()));
        bail!(
            "the unit \"{name}\" cannot be pruned by itself, since it changes or removes its label {UNIT}{}\n  \
             Restore the label, or apply without --prune.",
            example.unwrap_or_default()
        );
    }
    if items.is_empty() && !options.allow_empty {
        bail!(
            "the unit \"{name}\" declares nothing, so --prune would delete all its objects\n  \
             If that is meant, add --allow-empty."
        );
    }
    Ok(Scope::new(environment, Units::One(name.to_owned())))
}
