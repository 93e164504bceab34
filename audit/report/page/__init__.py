"""What the HTML report shows, chosen and laid out for the templates."""
