//! examples/secrets, as a reader with no key finds it.

use crate::support::{checkout, ekn, nix};

#[test]
fn the_example_validates_and_lists_its_seed() {
    needs!("lib", "etcd", "kube-apiserver");
    let run = |command| {
        ekn()
            .dir(checkout().join("examples/secrets"))
            .arg(command)
            .ok()
    };
    run("validate")
        .says("values of 2 objects")
        .says("database.sops.yaml");
    run("secrets").says("PAYMENTS_TOKEN  Secret shop/payments");
}

#[test]
fn the_example_validates_in_a_nix_sandbox() {
    needs!("lib", "etcd", "kube-apiserver");
    let build = nix().words("build --no-link --file examples/secrets validationCheck");
    build.dir(checkout()).ok();
}
