"""Runs inside the guest. The numbered files follow one node through its life, so each needs those before it."""
