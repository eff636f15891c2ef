//! How `ekn` finds a configuration: `--file`, `--flake` and `-A`.

use serde_json::json;

use crate::support::{Project, checkout, host_nixpkgs, system};

const NAMED: &str = "name: { kubernetes.namespace.ConfigMap.${name} = { }; }";

#[test]
fn a_file_is_called_with_its_defaults_and_attributes_select_in_it() {
    needs!("lib");
    let project = Project::new();
    let text = format!(
        r#"{{ name ? "given" }}: {{ clusters."eu.prod" = import {:?} {{ modules = [ (({NAMED}) name) ]; }}; plain = 1; }}"#,
        checkout()
    );
    project.write("all.nix", text);
    for words in [
        r#"-f all.nix -A clusters."eu.prod" render"#,
        r#"render --file all.nix --attr clusters."eu.prod".eval"#,
    ] {
        project.ekn().words(words).ok().says("name: given");
    }
    let value = project
        .ekn()
        .words(r#"eval -f all.nix -A clusters."eu.prod".kubernetes.defaultNamespace"#)
        .ok();
    assert_eq!(value.json(), json!("default"));
    let whole = project
        .ekn()
        .words(r#"eval -f all.nix -A clusters."eu.prod""#)
        .ok();
    assert_eq!(whole.json()["formatVersion"], 1);

    project
        .ekn()
        .words("render -f all.nix")
        .exits(1)
        .says("not an ekn configuration. It has: clusters, plain");
    for module in ["{ ekn.environment = \"a\"; }", "{ lib, ... }: { }"] {
        let render = project
            .write("module.nix", module)
            .ekn()
            .words("render -f module.nix");
        render
            .exits(1)
            .says("If the file is a module, name it in a default.nix");
    }
    project
        .ekn()
        .words("render -f all.nix -A cluster")
        .exits(1)
        .says("no attribute `cluster`");
    project
        .ekn()
        .words("render -f none.nix")
        .exits(1)
        .says("none.nix does not exist");
    project.ekn().words("render -f all.nix --bundle b").exits(2);
}

#[test]
fn a_flake_gives_its_default_or_a_named_configuration() {
    needs!("lib");
    let project = Project::new();
    let flake = format!(
        r#"{{ inputs.nixpkgs.url = "{}"; inputs.source = {{ url = "path:./."; flake = false; }};
          outputs = {{ nixpkgs, source, ... }}: let
            make = name: import source {{ pkgs = nixpkgs.legacyPackages.{system}; modules = [ (({NAMED}) name) ]; }};
          in {{ eknConfig.{system} = {{ default = make "first"; other = make "second"; }}; elsewhere = make "third";
            root = import source {{ pkgs = nixpkgs.legacyPackages.{system}; specialArgs.ekn = source; modules = [ {{ helm.releases.fourth.chart = ./.; }} ]; }}; }}; }}"#,
        host_nixpkgs(),
        system = system()
    );
    let source = Project::new();
    for part in [
        "default.nix",
        "Cargo.toml",
        "modules",
        "nix",
        "src/bundle",
        "src/manifest",
    ] {
        source.copy(part, part);
    }
    project.write(
        "flake.nix",
        flake.replace("path:./.", &format!("path:{}", source.path().display())),
    );
    project.copy("examples/demo/chart", "");
    project
        .ekn()
        .words("render -A root")
        .ok()
        .says("name: fourth");
    project.ekn().arg("render").ok().says("name: first");
    project
        .ekn()
        .words("render --flake .#other")
        .ok()
        .says("name: second");
    project
        .ekn()
        .words("render --flake . -A elsewhere")
        .ok()
        .says("name: third");
    project
        .ekn()
        .words("eval -A kubernetes.defaultNamespace")
        .ok()
        .says("\"default\"");
    project
        .ekn()
        .words("render --flake .#typo")
        .exits(1)
        .says("it has: default, other");
}

#[test]
fn show_trace_gives_the_whole_error_of_nix() {
    needs!("lib");
    let project =
        Project::with_module(r#"{ kubernetes.namespace.ConfigMap.a.data.b = throw "mine"; }"#);
    assert_eq!(project.ekn().arg("render").exits(1).stderr, "error: mine\n");
    project
        .ekn()
        .words("render --show-trace")
        .exits(1)
        .says("while evaluating")
        .says("mine");
}
