//! The README and docs/ against the product.
