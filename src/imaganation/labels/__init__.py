"""Labellers. People, services and a local probe each cast votes, which merge into labels."""
