"""Simulated CDMs for the demo and the speed benchmarks."""
