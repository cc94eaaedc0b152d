"""Snapshots of each item's outcome, and the paired comparison of two of them."""
