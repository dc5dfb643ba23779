//! Remote machines, against a real sshd on loopback.

mod again;
mod forwarding;
mod harness;
mod jobs;
mod machines;
mod planted;
