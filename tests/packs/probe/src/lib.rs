//! A pack that misbehaves on request, for the tests.
