//! `ekn.lib.packageRef`, and the previews of `ekn render` and `ekn diff`, with real packages.

use crate::support::{self, Project};
use crate::{HINT, ROOT};

const PLACEHOLDER: &str = "/nix/store/AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA-web";
const VARIABLE: &str = "EKN_PACKAGE_PLACEHOLDERS";

/// A configuration that runs `program` of `package`, in itself and in a nested instance.
fn module(package: &str, program: &str) -> String {
    format!(
        r#"{{ ekn, pkgs, ... }}:
           let
             web = ekn.lib.packageRef "web" ({package});
             object = {{
               metadata.annotations = ekn.lib.packageRef.hashAnnotations [ "/data/checksum~1web" ];
               data = {{ command = "${{web}}/bin/{program}"; "checksum/web" = builtins.hashString "sha256" "${{web}}"; }};
             }};
           in {{
             ekn.manifestHash = true;
             deployment.deployBranch = "deploy";
             kubernetes.objects.shop.ConfigMap.web = object;
             deployment.units.boot = {{ path = "boot"; modules = [ ({{ ekn, lib, ... }}: {{
               kubernetes.objects.shop.ConfigMap.inner.data.command =
                 lib.getExe (ekn.lib.packageRef "web" ({package}));
             }}) ]; }};
           }}"#
    )
}

fn package(version: u32) -> String {
    format!("pkgs.writeShellScriptBin \"web\" \"echo {version}\"")
}

const THROWS: &str = "throw \"the package was evaluated\"";

#[test]
fn a_package_bump_is_an_empty_diff_and_a_changed_path_under_the_root_is_not() {
    needs!("lib");
    let project = Project::with_module(&module(&package(1), "web"));
    project.commit_all().ekn().arg("commit").ok();
    let diff = |flags| project.ekn().arg("diff").words(flags).ok();

    project.write("cluster.nix", module(&package(2), "web"));
    diff("")
        .says("+  command: /nix/store/")
        .says("+  checksum/web: ")
        .says("manifest-hash")
        .never_says(HINT);
    let preview = diff("--package-placeholders");
    assert_eq!([preview.stdout, preview.stderr], ["", ""]);

    project.write("cluster.nix", module(THROWS, "serve"));
    diff("--package-placeholders")
        .says(&format!(
            "-  command: {ROOT}/bin/web\n+  command: {ROOT}/bin/serve\n"
        ))
        .never_says("checksum")
        .never_says(HINT);
}

#[test]
fn a_preview_never_evaluates_the_package() {
    needs!("lib");
    let project = Project::with_module(&module(THROWS, "web"));
    let render = |flags| project.ekn().arg("render").words(flags);
    let command = format!("command: {PLACEHOLDER}/bin/web");
    render("--package-placeholders")
        .ok()
        .says(&command)
        .says(HINT)
        .never_says("warning");
    render("--package-placeholders --target boot")
        .ok()
        .says(&command);
    render("").fails().says("the package was evaluated");
}

#[test]
fn previews_work_under_pure_flake_evaluation() {
    needs!("lib");
    let project = Project::new();
    for part in ["default.nix", "flake.lock", "modules", "nix", "src"] {
        project.copy(part, format!("ekn/{part}"));
    }
    let flake = format!(
        r#"{{
             inputs.nixpkgs.url = "{nixpkgs}";
             outputs = {{ nixpkgs, ... }}: {{
               eknConfig.{system}.default = assert !builtins ? currentSystem; import ./ekn {{
                 pkgs = nixpkgs.legacyPackages.{system};
                 modules = [ ./cluster.nix ];
               }};
             }};
           }}"#,
        nixpkgs = support::host_nixpkgs(),
        system = support::system(),
    );
    project
        .write("flake.nix", flake)
        .write("cluster.nix", module(THROWS, "web"))
        .commit_all();
    let output = project.ekn().words("diff --package-placeholders").ok();
    assert_eq!(
        output
            .stdout
            .matches(&format!("command: {ROOT}/bin/web"))
            .count(),
        2
    );
}

#[test]
fn other_packages_still_evaluate_and_their_fields_are_named_without_values() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ ekn, pkgs, ... }: let tool = pkgs.writeText "tool" "x"; in {
             kubernetes.objects.shop.ConfigMap.web.data = {
               "a/b" = "run ${tool}";
               hidden = "${ekn.lib.packageRef "tool" tool}";
               mode = builtins.toJSON ekn.lib.packageRef.enabled;
             };
             kubernetes.objects.none.Namespace.shop.spec.finalizers = [ "x" tool ];
           }"#,
    );
    let output = project
        .ekn()
        .words("render --package-placeholders")
        .ok()
        .says("mode: \"true\"");
    insta::assert_snapshot!(output.stderr, @r"
    warning: these fields still hold real store paths
      ConfigMap/shop/web/data/a~1b
      Namespace/_cluster/shop/spec/finalizers/1
      Wrap each package in `ekn.lib.packageRef`, and previews will not evaluate it.
    ");
    project
        .ekn()
        .arg("render")
        .ok()
        .says("mode: \"false\"")
        .never_says("warning");
}

#[test]
fn delivery_clears_an_inherited_preview_variable_and_builds_the_package() {
    needs!("lib");
    let project = Project::with_module(&module(&package(std::process::id()), "web"));
    project
        .commit_all()
        .ekn()
        .arg("commit")
        .env(VARIABLE, "1")
        .ok();
    let file = project
        .git()
        .words("show deploy:shop/ConfigMap/web.yaml")
        .ok()
        .never_says(HINT);
    let command = file
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("  command: "));
    assert!(std::path::Path::new(command.unwrap()).is_file(), "{file}");
}

#[test]
fn a_bundle_built_in_preview_cannot_be_committed() {
    needs!("lib");
    let project = Project::with_module(&module(THROWS, "web"));
    let build = project.commit_all().nix().words("build --file . bundle");
    build.env(VARIABLE, "1").ok();
    project
        .ekn()
        .words("commit --bundle result")
        .fails()
        .says("/data/command: holds a placeholder");
    project
        .ekn()
        .words("diff --bundle result --package-placeholders")
        .ok();
}

#[test]
fn misuse_is_explained() {
    needs!("lib");
    for (value, flags, fault) in [
        (r#"ekn.lib.packageRef "a b" "x""#, "", "takes a label"),
        (
            r#"builtins.toJSON (ekn.lib.packageRef.hashAnnotations [ "data" ])"#,
            "",
            "list of JSON pointers",
        ),
        (
            r#"(ekn.lib.packageRef "web" null).drvPath"#,
            "--package-placeholders",
            "cannot be built",
        ),
    ] {
        let module =
            format!("{{ ekn, ... }}: {{ kubernetes.objects.shop.ConfigMap.a.data.a = {value}; }}");
        Project::with_module(&module)
            .ekn()
            .arg("render")
            .words(flags)
            .fails()
            .says(fault);
    }
}

#[test]
fn render_leaves_out_crds_and_keeps_custom_resources() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ kubernetes.objects.none = {
             CustomResourceDefinition."things.example.org" = { };
             Thing.mine.apiVersion = "example.org/v1";
           }; }"#,
    );
    project
        .ekn()
        .words("render --skip-crds")
        .ok()
        .says("kind: Thing")
        .never_says("things.example.org");
    project.ekn().arg("render").ok().says("things.example.org");
}
