"""`berson serve`: HTTP routes and a web page, around one pipeline."""
