"""Having workers try submissions, and play the games of hosted bots."""
