"""Quality reports on a user's own export, as HTML. They serve `crowdtext report` and notebook 08."""
