//! The `code` pack.

mod asking;
mod searching;
mod servers;
mod structure;

use crate::support::Project;

const ORDERS: &str = "\
class Orders:
    # Gives the customer their money back.
    def refund(self, order):
        return charge(-order.total)

    def ship(self, order):
        charge(order.total)


def charge(amount):
    return amount
";

const RETRY: &str = "\
/// Waits longer after each failure.
pub fn retryWithBackoff(tries: u32) -> u32 {
    charge(tries) // not charge(0)
}
";

fn shop() -> Project {
    Project::new(&[("app/orders.py", ORDERS), ("net/retry.rs", RETRY), ("notes.txt", "refund")])
}
