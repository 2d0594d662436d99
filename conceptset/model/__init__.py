"""What is learnt from concept sets: examples, features and LightGBM models."""
