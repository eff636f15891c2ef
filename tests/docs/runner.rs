//! Carries out one page's examples, in order, in one scratch folder.

use std::fs;

use walkdir::WalkDir;

use crate::page::{self, Example, Kind};
use crate::shell::Shell;
use crate::support::cluster::Cluster;
use crate::support::{checkout, needs};

/// The error names the page and the line of the example that failed.
pub(crate) fn run(name: &str, text: &str) -> Result<(), String> {
    let at = |line: usize, fault: String| format!("{name}:{line}: {fault}");
    let examples = page::examples(text).map_err(|(line, fault)| at(line, fault))?;
    for example in &examples {
        check_reference(example).map_err(|fault| at(example.line, fault))?;
    }

    let has = |test: fn(&Kind) -> bool| examples.iter().any(|example| test(&example.kind));
    let cluster = has(|kind| matches!(kind, Kind::Console { cluster: true, .. }));
    if !has(|kind| matches!(kind, Kind::Console { .. } | Kind::Module))
        || !needs::met(&["lib"])
        || (cluster && !needs::met(&["etcd", "kube-apiserver"]))
    {
        return Ok(());
    }
    let shell = Shell::new();
    let cluster = cluster.then(Cluster::start);
    if let Some(Cluster { kubeconfig, .. }) = &cluster {
        shell.run(&format!("KUBECONFIG={kubeconfig:?}"));
    }
    for example in &examples {
        carry_out(example, &shell).map_err(|fault| at(example.line, fault))?;
    }
    Ok(())
}

/// Checks an example that stands for something else in the checkout.
fn check_reference(example: &Example) -> Result<(), String> {
    match &example.kind {
        Kind::Include(file) => match fs::read_to_string(checkout().join(file)) {
            Ok(text) if text == example.text => Ok(()),
            Ok(text) => Err(format!(
                "the example differs from {file}, which is:\n{text}"
            )),
            Err(error) => Err(format!("cannot read {file}: {error}")),
        },
        Kind::TestedBy(test) if !test_exists(test) => Err(format!("no test is named {test}")),
        _ => Ok(()),
    }
}

fn test_exists(name: &str) -> bool {
    let signature = format!("fn {name}(");
    let folders = ["src", "tests"].map(|folder| WalkDir::new(checkout().join(folder)));
    let mut files = folders.into_iter().flatten().flatten();
    files.any(|file| fs::read_to_string(file.path()).is_ok_and(|text| text.contains(&signature)))
}

fn carry_out(example: &Example, shell: &Shell) -> Result<(), String> {
    match &example.kind {
        Kind::Include(_) | Kind::TestedBy(_) => Ok(()),
        Kind::File(name) => {
            shell.project.write(name, &example.text);
            Ok(())
        }
        Kind::Setup => expect(shell, &example.text, true, &[]),
        Kind::Module => render_alone(shell, &example.text),
        Kind::Console { fails, .. } => {
            let commands = page::commands(&example.text)?;
            commands.iter().zip(1..).try_for_each(|(command, number)| {
                let succeeds = !fails || number < commands.len();
                expect(shell, &command.script, succeeds, &command.expected)
            })
        }
    }
}

/// The module stands among the page's files, as it may name them.
fn render_alone(shell: &Shell, module: &str) -> Result<(), String> {
    let folder = shell.project.path();
    shell.project.write("example-module.nix", module).write(
        "example.nix",
        "import <ekn> { modules = [ ./example-module.nix ]; }",
    );
    let script = format!("(cd {folder:?}; ekn render -f example.nix; rm example{{,-module}}.nix)");
    expect(shell, &script, true, &[])
}

fn expect(shell: &Shell, script: &str, succeeds: bool, lines: &[&str]) -> Result<(), String> {
    let output = shell.run(script);
    let fault = match (output.code, page::first_missing(lines, &output.stdout)) {
        (Some(0), _) if !succeeds => "succeeded, but should fail".into(),
        (code, _) if succeeds && code != Some(0) => "failed".into(),
        (_, Some(line)) => format!("did not print the line `{}`", line.trim()),
        (_, None) => return Ok(()),
    };
    Err(format!(
        "`{}` {fault}. It printed:\n{:.8000}",
        script.trim(),
        output.stdout
    ))
}
