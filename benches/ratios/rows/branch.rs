//! Rows about the deploy branch.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::measure::medians;
use crate::objects;
use crate::report::Measure::Wall;
use crate::report::{Line, Target};
use crate::workspace::Workspace;

pub(super) fn commit_and_diff(at: &Workspace) -> Result<Vec<Line>> {
    let settings = json!({ "environment": "bench", "deployment": { "deployBranch": "deploy" } });
    let mut fleet = objects::fleet(at, 2000)?;
    objects::save(at, "fleet", &fleet, &settings)?;
    let deployments = fleet
        .iter_mut()
        .filter(|object| object["kind"] == "Deployment");
    let changed = deployments
        .step_by(5)
        .map(|object| object["spec"]["replicas"] = 9.into())
        .count();
    objects::save(at, "changed", &fleet, &settings)?;

    let [commit, diff, floor] = medians(at.runs, |_| {
        at.run("git init --quiet")?;
        let commit = at.run("ekn --bundle fleet.bundle commit")?;
        let diff = at.run("ekn --bundle changed.bundle diff > patch")?;
        at.run("git rev-parse deploy^{tree} > our-tree")?;
        at.run("git fast-export deploy > stream")?;
        fs::remove_dir_all(at.path(".git"))?;

        at.run("git init --quiet")?;
        let floor =
            at.run("ekn-build yaml fleet.json")? + at.run("git fast-import --quiet < stream")?;
        at.run("git rev-parse deploy^{tree} > their-tree")?;
        fs::remove_dir_all(at.path(".git"))?;
        Ok([commit, diff, floor])
    })?;

    ensure!(
        at.read("our-tree")? == at.read("their-tree")?,
        "the sides wrote different trees"
    );
    let committed = at.read("stream")?.matches("\nmetadata:\n").count();
    ensure!(
        committed == fleet.len(),
        "{committed} objects were committed"
    );
    let shown = at.read("patch")?.matches("\n+  replicas: 9\n").count();
    ensure!(
        shown == changed,
        "the diff shows {shown} of {changed} changes"
    );

    let floor = ("`ekn-build yaml` plus `git fast-import`", floor);
    Ok(vec![
        Wall.compare(
            ("a first `ekn commit` of 10,000 objects", commit),
            floor,
            Target::AtMost(5.0),
        ),
        Wall.compare(
            ("`ekn diff` with 400 of them changed", diff),
            floor,
            Target::AtMost(5.0),
        ),
    ])
}
