"""Queries, documents and relevance judgements, as BEIR and TREC lay them out."""
