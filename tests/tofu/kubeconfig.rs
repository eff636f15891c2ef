//! A unit's output as the way into a real API server.

use std::fs;

use serde_json::{Value, json};

use crate::configuration::{configuration, set_parent};
use crate::support::Project;
use crate::support::cluster::Cluster;

const KUBECONFIG_OUTPUT: &str = r#"{
  tofu.variable.kubeconfig.sensitive = true;
  tofu.output.kubeconfig = { value = ekn.lib.tf.ref "var.kubeconfig"; sensitive = true; };
  tofu.output.password = { value = "correct-horse-battery"; sensitive = true; };
}"#;

fn declare_apps(project: &Project, uid: &str) {
    let apps = format!(
        r#"ekn.clusterUid = "{uid}";
           deployment.units.apps.path = "apps";
           kubernetes.objects.default.ConfigMap.from-tofu = {{ ekn.deploymentUnit = "apps"; data.a = "b"; }};"#
    );
    set_parent(project, &apps);
}

#[test]
fn an_output_is_the_kubeconfig_of_an_apply_and_the_cluster_check_still_holds() {
    needs!("lib", "etcd", "kube-apiserver", "kubectl");
    let cluster = Cluster::start();
    let live = || cluster.get("/api/v1/namespaces/default/configmaps/from-tofu");
    let project = configuration(KUBECONFIG_OUTPUT);
    project.write("tmp/.keep", "");
    let kubeapply = |output| {
        let ekn = project.ekn().env("TMPDIR", project.join("tmp"));
        (ekn.words("kubeapply --target apps --kubeconfig-from-tofu")).arg(output)
    };

    declare_apps(&project, "00000000-0000-0000-0000-000000000000");
    (kubeapply("infra:kubeconfig").fails()).says("\"infra\" has no state");

    let kubeconfig = fs::read_to_string(&cluster.kubeconfig).unwrap();
    let apply = (project.ekn()).words("tofu apply --auto-approve --target infra");
    apply.env("TF_VAR_kubeconfig", &kubeconfig).ok();
    kubeapply("infra:kubeconfig").fails().says(&cluster.uid);
    (kubeapply("infra:password").fails()).never_says("correct-horse-battery");
    assert_eq!(live(), None::<Value>);

    declare_apps(&project, &cluster.uid);
    let wrong_command = project.ekn().words("kubeapply --target infra --kubeconfig");
    (wrong_command.arg(&cluster.kubeconfig).fails()).says("ekn tofu plan --target infra");
    kubeapply("infra:kubeconfig").ok();
    assert_eq!(live().unwrap()["data"], json!({ "a": "b" }));
    assert_eq!(fs::read_dir(project.join("tmp")).unwrap().count(), 1);

    let idiom = r#"export KUBECONFIG=$(mktemp tmp/XXXXXX)
        ekn tofu output --target infra kubeconfig > "$KUBECONFIG"
        kubectl get configmaps -n default"#;
    (project.program("sh").args(["-ec", idiom]).ok()).says("from-tofu");
}
