"""Sentences, money and receipts for people."""
