"""What a snapshot has learnt: forests, and the library's index."""
