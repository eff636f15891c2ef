//! SOPS, seeds and masking, against the real sops, age and kube-apiserver.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod canary;
mod encrypted;
mod example;
mod first_encryption;
mod keys;
mod masking;
mod modules;
mod operator;
mod output;
mod seeded;
mod site;
mod substituted;
mod trail;
mod validation;
