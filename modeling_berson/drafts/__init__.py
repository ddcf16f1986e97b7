"""Reviews a draft: finds its paragraphs and numbered lists, and the sentences that read better elsewhere."""
