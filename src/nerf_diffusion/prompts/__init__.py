"""What a prompt asks of the compact model. Importing this does not load torch."""
