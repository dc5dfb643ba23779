"""Many mixed calls on one real server, to see that nothing crashes, is lost or leaks. See docs/soak.md."""
