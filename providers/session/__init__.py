"""The two sessions. They decide nothing."""
