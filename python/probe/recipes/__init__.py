"""What families of APIs need around them before they can be tested. They are read as source, and never imported."""
