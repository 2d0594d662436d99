"""What is known of concepts, as numbers for the models."""
