//! Other deliverers of an object, whom the server does not report as a conflict.

use super::adopt::losses;
use super::attempt::{Attempt, Stop};
use crate::cluster::ownership::{fields, labels, managers};
use crate::manifest::Object;

impl Attempt<'_> {
    /// Both environments apply as the same manager.
    pub(super) fn take_from_environment(&mut self, live: &Object) -> Result<(), Stop> {
        let ours = self.desired.object().label(labels::ENVIRONMENT);
        let Some(theirs) = live
            .label(labels::ENVIRONMENT)
            .filter(|name| Some(*name) != ours)
        else {
            return Ok(());
        };
        let belongs = format!("it belongs to the environment \"{theirs}\"");
        if !self.run.options.force {
            return Err(format!("{belongs}; without --no-force, ekn takes it over").into());
        }
        self.warnings.push(format!(
            "{belongs}; applying it moves it to this environment, which may then change and prune it"
        ));
        Ok(())
    }

    /// The hand-applied unit that is on one side only, where both sides apply as one manager. Each
    /// then removes what only the other declares.
    fn rival_unit<'a>(&'a self, live: &'a Object) -> Option<&'a str> {
        let [ours, theirs] =
            [self.desired.object(), live].map(|o| o.annotation(labels::HAND_APPLIED));
        fields::applied_by(live, &self.desired.manager)?;
        theirs.or(ours).filter(|_| ours != theirs)
    }

    /// A declaration of metadata alone would remove what someone else applied under our name.
    pub(super) fn refuse_to_empty(&self, live: &Object) -> Result<(), Stop> {
        let object = self.desired.object();
        let applied = fields::applied_by(live, &self.desired.manager);
        let is_anothers = live.label(labels::ENVIRONMENT) != object.label(labels::ENVIRONMENT)
            || self.rival_unit(live).is_some();
        if is_anothers && !fields::has_content(object) && applied.is_some_and(fields::owns_content)
        {
            let manager = &self.desired.manager;
            return Err(format!(
                "only metadata is declared, which would remove the content that was applied as \"{manager}\"; \
                 declare that too, or use another `fieldManager`"
            )
            .into());
        }
        Ok(())
    }

    pub(super) fn tell_what_a_unit_loses(&mut self, live: &Object, stored: &Object) {
        // Under the engine's name, overwriting is what a hand-over is for.
        let is_ours = self.run.managers.is_own(&self.desired.manager);
        let Some(unit) = self.rival_unit(live).filter(|_| is_ours) else {
            return;
        };
        let mut lost = losses(live, stored);
        lost.retain(|path| !path.contains(".ekn.dev/"));
        if !lost.is_empty() {
            self.warnings.push(format!(
                "this replaces {}; if it is declared both in and outside the unit \"{unit}\", \
                 declare it once, or give that unit a `fieldManager` of its own",
                lost.join(", ")
            ));
        }
    }

    /// Fields that Helm owns, or an earlier run of ekn under another name, which has applied our label.
    pub(super) fn look_for_leftovers(&mut self, stored: &Object) {
        let by_helm = |entry| fields::is_by_helm(entry) && fields::owns_content(entry);
        if fields::has_content(self.desired.object()) && fields::entries(stored).iter().any(by_helm)
        {
            // Helm does not name the release on a hook.
            let release = stored.annotation("meta.helm.sh/release-name");
            let who = release.map_or("Helm".to_owned(), |name| {
                format!("the Helm release \"{name}\"")
            });
            self.warnings.push(format!(
                "the fields that {who} set stay on the object; if ekn is to replace that release, \
                 run `ekn reclaim --field-manager-from helm`"
            ));
        }
        for entry in fields::entries(stored) {
            if let Some(old) = entry["manager"].as_str()
                && old != self.desired.manager
                && managers::is_by_ekn(entry)
            {
                self.warnings.push(format!(
                    "the fields that ekn applied as the field manager \"{old}\" stay on the object; unless a unit still declares them, run `ekn reclaim --field-manager-from {old}`"
                ));
            }
        }
    }
}
