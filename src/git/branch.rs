//! Local branches: where they are, whether they may move, and moving them.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Repository;
use super::history::Commit;

pub(super) struct Branch {
    pub(super) name: String,
    /// Where the local branch was when it was read. It moves only from there.
    pub(super) local: Option<String>,
    /// Where the remote's was when it was last seen.
    pub(super) remote: Option<String>,
    /// What a new commit goes on top of: the newer of those two.
    pub(super) tip: Option<Commit>,
    /// Whether each of those two has commits that the other lacks. The local one is the tip then.
    pub(super) diverged: bool,
}

impl Branch {
    pub(super) fn reference(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    pub(super) fn tip_id(&self) -> Option<&str> {
        self.tip.as_ref().map(|tip| tip.id.as_str())
    }
}

/// Where a clone notes the position of the branch `name` on `remote`.
pub(super) fn tracking_reference(remote: &str, name: &str) -> String {
    format!("refs/remotes/{remote}/{name}")
}

impl Repository {
    /// Reads a branch and its remote-tracking branch. [`Self::find_tip`] fills in the tip.
    pub(super) fn branch(&self, name: &str, remote: &str) -> Result<Branch> {
        let local = format!("refs/heads/{name}");
        let tracking = tracking_reference(remote, name);
        if name == "HEAD"
            || name.starts_with('-')
            || name.starts_with("refs/")
            || self.git(["check-ref-format", &local]).answer()?.is_none()
        {
            bail!(
                "{name:?} cannot be a branch\n  Use a short name, such as \"deploy\" or \"deploy/prod\"."
            );
        }
        let mut branch = Branch {
            name: name.to_owned(),
            local: None,
            remote: None,
            tip: None,
            diverged: false,
        };
        let format = "--format=%(refname) %(objectname) %(symref)";
        for line in self
            .git(["for-each-ref", format, &local, &tracking])
            .text()?
            .lines()
        {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [found, _, target] if found == local => {
                    bail!(
                        "the branch \"{name}\" is only another name for {target}\n  Use a branch of its own."
                    )
                }
                [found, id] if found == local => branch.local = Some(id.to_owned()),
                [found, id] if found == tracking => branch.remote = Some(id.to_owned()),
                _ => {}
            }
        }
        Ok(branch)
    }

    pub(super) fn find_tip(&self, branch: &mut Branch) -> Result<()> {
        let (tip, diverged) = match (&branch.local, &branch.remote) {
            (Some(local), Some(remote)) if local != remote => {
                match self.git(["merge-base", local, remote]).answer()? {
                    Some(base) if base == *local => (Some(remote), false),
                    base => (Some(local), base.as_ref() != Some(remote)),
                }
            }
            (local, remote) => (local.as_ref().or(remote.as_ref()), false),
        };
        branch.tip = tip.map(|id| self.commit(id)).transpose()?;
        branch.diverged = diverged;
        Ok(())
    }

    /// Moving a branch that is checked out would leave its files and index behind.
    pub(super) fn refuse_checked_out(&self, branches: &[&Branch]) -> Result<()> {
        let mut folder = "";
        let worktrees = self.git(["worktree", "list", "--porcelain"]).text()?;
        for line in worktrees.lines() {
            folder = line.strip_prefix("worktree ").unwrap_or(folder);
            // Where case is ignored, a new `Main` would hide `main`.
            if let Some(name) = line.strip_prefix("branch refs/heads/")
                && branches
                    .iter()
                    .any(|branch| branch.name.eq_ignore_ascii_case(name))
            {
                bail!(
                    "the branch \"{name}\" is checked out in {folder}, and ekn would replace all of its files\n  \
                     Switch to another branch there, or give ekn a branch of its own."
                );
            }
        }
        if worktrees.lines().any(|line| line == "detached") {
            self.refuse_rebased(branches)?;
        }
        Ok(())
    }

    /// A rebase detaches HEAD, and sets its branch back when it is aborted. No command tells of one.
    fn refuse_rebased(&self, branches: &[&Branch]) -> Result<()> {
        let args = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        let common = PathBuf::from(self.git(args).text()?);
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten();
        let rebased = (linked.flatten().map(|entry| entry.path()).chain([common]))
            .flat_map(|folder| ["rebase-merge", "rebase-apply"].map(|state| folder.join(state)))
            .filter_map(|state| fs::read_to_string(state.join("head-name")).ok());
        for name in rebased {
            if let Some(branch) = branches.iter().find(|b| b.reference() == name.trim_end()) {
                bail!(
                    "the branch \"{}\" is being rebased\n  \
                     End that with `git rebase --continue` or `--abort`, and switch to another branch.",
                    branch.name
                );
            }
        }
        Ok(())
    }

    /// Moves each branch to its commit, all or none, provided that none moved since it was read.
    pub(super) fn move_branches(&self, moves: &[(&Branch, &str)], reason: &str) -> Result<()> {
        if moves
            .iter()
            .all(|(branch, id)| branch.local.as_deref() == Some(id))
        {
            return self.refuse_moved(moves);
        }
        self.refuse_checked_out(&moves.iter().map(|(branch, _)| *branch).collect::<Vec<_>>())?;
        let command = |(branch, id): &(&Branch, &str)| match &branch.local {
            Some(old) => format!("update {} {id} {old}\n", branch.reference()),
            None => format!("create {} {id}\n", branch.reference()),
        };
        let commands: String = moves.iter().map(command).collect();
        let update = self
            .git(["update-ref", "-m", reason, "--stdin"])
            .uninterrupted();
        if let Err(error) = update.input(commands.as_bytes())?.bytes() {
            self.refuse_moved(moves)?;
            return Err(error);
        }
        Ok(())
    }

    fn refuse_moved(&self, moves: &[(&Branch, &str)]) -> Result<()> {
        for (branch, _) in moves {
            if self.resolve(&branch.reference())? != branch.local {
                bail!(
                    "the branch \"{}\" moved while ekn was working, so nothing was committed\n  Run the command again.",
                    branch.name
                );
            }
        }
        Ok(())
    }
}
