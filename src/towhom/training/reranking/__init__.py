"""Trains the reranker of the accurate model, which also teaches the default one."""
