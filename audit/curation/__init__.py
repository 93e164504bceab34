"""What the app asks of curators: their tasks, the cards of each, and where an audit stands for them."""
