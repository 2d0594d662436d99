"""From a query to a proposal. Start at proposer.py."""
