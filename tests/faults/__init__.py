"""Faults, staged while pods come and go. tests/e2e/test_faults.py and `./dev bench faults` run them."""
