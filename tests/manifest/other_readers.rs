//! Our reader and writer against the real kubectl and kustomize.

use ekn::manifest::{self, Object};
use serde_json::Value;

use crate::generated::{number_like, objects, sample};
use crate::support::{Project, corpus, ekn_build, kubectl_reads};

#[track_caller]
fn assert_same(read: &[Value], expected: &[Object]) {
    assert_eq!(read.len(), expected.len());
    for (read, expected) in read.iter().zip(expected) {
        assert_eq!(
            read.as_object(),
            Some(&expected.0),
            "\n{}",
            expected.to_yaml()
        );
    }
}

#[test]
fn kubectl_reads_what_is_written() {
    needs!("kubectl");
    let objects = objects(1500);
    assert_same(&kubectl_reads(manifest::to_stream(&objects)), &objects);
}

#[test]
fn kustomize_passes_on_what_is_written() {
    needs!("kubectl", "kustomize");
    let mut objects = objects(500);
    // kustomize refuses or loses these, and keys over 1024 characters, however they are written.
    objects.retain(|object| {
        let yaml = object.to_yaml();
        !["\\u007F", "\\u0085", "\\uFFFE", "\"<<\":", "long long"]
            .iter()
            .any(|text| yaml.contains(text))
    });
    for (index, text) in ["\ta\n", "\t\n\ta", "\n\ta\n", " \ta\nb"]
        .iter()
        .enumerate()
    {
        let yaml = crate::config_map(&format!("tab{index}")) + &format!("data: {{k: {text:?}}}\n");
        let mut read = manifest::read("tab", yaml.as_bytes()).unwrap();
        objects.insert(index, read.documents.remove(0).object);
    }
    let project = Project::new();
    project
        .write("all.yaml", manifest::to_stream(&objects))
        .write("kustomization.yaml", "resources: [all.yaml]\n");
    let built = project.program("kustomize").arg("build").ok();
    assert_same(&kubectl_reads(built.stdout), &objects);
}

#[test]
fn number_like_scalars_and_keys_mean_what_they_mean_to_kubectl() {
    needs!("kubectl");
    let mut yaml = crate::config_map("numbers") + "cases:\n";
    for text in sample(number_like(), 4000) {
        for case in [
            format!("- {{text: '{text}'}}\n- {text}\n"),
            format!("- {text}: key\n"),
        ] {
            if !text.starts_with(':') && manifest::read_values("case", case.as_bytes()).is_ok() {
                yaml += &case;
            }
        }
    }
    let ours = ekn_build().arg("import").stdin(&yaml).ok().json();
    let theirs = kubectl_reads(&yaml);
    let cases = |object: &Value| object["cases"].as_array().unwrap().clone();
    let (ours, theirs) = (cases(&ours[0]), cases(&theirs[0]));
    assert!(ours.len() > 9000 && ours.len() == theirs.len());
    for (ours, theirs) in ours.windows(2).zip(theirs.windows(2)) {
        assert_eq!(ours, theirs);
    }
}

#[test]
fn yaml_that_only_kubectls_parser_takes_means_the_same_here() {
    needs!("kubectl");
    let forms = [
        "a: [é]#c\nb: \"x\"#c\nc: {d: 'e'#c\n}#c\nf: |#c\n  x",
        "a: [cat, -]\nb: [-, x]",
        "a: [echo, it's done:]\nb: {c:, d}\ne: {\"f\":, g: }",
        "a: &x b\n*x: c\nd: {*x: e}",
        "a:\n  b: {\n\t\"c\": [\n\t\t1,\n\t\t\"2\"\n\t]\n}",
        "a: \"\\\\' \\' \\'\"",
        "a: |+\n  x\n  ",
    ];
    let yaml = forms
        .map(|form| crate::config_map("a") + form)
        .join("\n---\n");
    let parsed = manifest::read("x", yaml.as_bytes()).unwrap();
    let objects: Vec<_> = parsed
        .documents
        .into_iter()
        .map(|document| document.object)
        .collect();
    assert_same(&kubectl_reads(&yaml), &objects);
}

#[test]
fn the_corpus_reads_as_kubectl_reads_it_before_and_after_being_written() {
    needs!("kubectl", "corpus");
    for input in manifest::inputs(&[corpus()]).unwrap() {
        let parsed = input.read(None).unwrap();
        let objects: Vec<_> = parsed
            .documents
            .into_iter()
            .map(|document| document.object)
            .collect();
        assert!(!objects.is_empty());
        assert_same(&kubectl_reads(&input.bytes), &objects);
        assert_same(&kubectl_reads(manifest::to_stream(&objects)), &objects);
    }
}
