//! Which of a chart's hooks stay, and how their Jobs are named.

use crate::charts::release;
use crate::instance::{Instance, instance};

fn jobs(configured: &Instance) -> Vec<String> {
    configured
        .names()
        .into_iter()
        .filter(|name| name.contains("/Job/"))
        .collect()
}

#[test]
fn only_install_and_upgrade_hooks_stay_and_a_job_is_named_after_its_spec() {
    needs!("lib", "helm");
    let first = jobs(&release("", ""));
    assert_eq!(first.len(), 1);
    assert_eq!(
        first[0].strip_prefix("shop/Job/app-migrate-").map(str::len),
        Some(8),
        "{first:?}"
    );
    let patched = jobs(&release(
        "",
        "kubernetes.objects.shop.Job.app-migrate.spec.backoffLimit = 1;",
    ));
    assert_ne!(patched, first);

    assert!(
        jobs(&release(
            "",
            r#"kubernetes.helmHooks.applyEvents = [ "test" ];"#
        ))[0]
            .starts_with("shop/Job/app-smoke-")
    );
    let untouched = jobs(&release("", "kubernetes.helmHooks.enable = false;"));
    assert_eq!(
        untouched,
        ["clean-up", "migrate", "smoke", "undo"].map(|name| format!("shop/Job/app-{name}"))
    );
}

#[test]
fn a_long_hook_name_stays_within_the_limit() {
    needs!("lib");
    let stem = "a".repeat(53);
    let body = format!(
        r#"kubernetes.namespace.Job."{stem}-bbbbbbbbb".metadata.annotations."helm.sh/hook" = "post-install";"#
    );
    // The hash is that of `{}`.
    assert_eq!(
        instance(&[&body]).names(),
        [format!("default/Job/{stem}-44136fa3")]
    );
}

#[test]
fn a_hook_job_is_renamed_when_a_variable_that_it_uses_changes() {
    needs!("lib");
    let name = |tag: u8, other: u8| {
        let body = format!(
            r#"postBuild.substitute.other = {other};
            deployment.units = {{
              routed.postBuild.substitute.tag = {tag};
              nested = {{ postBuild.substitute.tag = {tag}; modules = [ ./job.nix ]; }};
            }};
            imports = [ ./job.nix ];
            kubernetes.namespace.Job.migrate.ekn.deploymentUnit = "routed";"#
        );
        let job = r#"{ kubernetes.namespace.Job.migrate = {
          metadata.annotations."helm.sh/hook" = "pre-upgrade"; spec.image = "app:\${tag}"; }; }"#;
        let units = "lib.mapAttrsToList (_: u: (builtins.head u.objects).metadata.name) config.kubernetes.deploymentUnits";
        instance(&[&body]).with("job.nix", job).eval(units)
    };
    let (first, second) = (name(1, 1), name(2, 1));
    assert_eq!(name(1, 2), first);
    assert!(
        first[0] != second[0] && first[1] != second[1],
        "{first} {second}"
    );
}
