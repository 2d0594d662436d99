"""What a study hands on: concept sets, cohorts, negative controls and the appendix."""
