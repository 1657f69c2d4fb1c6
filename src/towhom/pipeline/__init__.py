"""Run the models over a chat's channels."""
