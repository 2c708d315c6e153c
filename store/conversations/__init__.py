"""Conversations, their turns and their tasks."""
