"""OSCQuery: the show's addresses, for Chataigne, ossia score and others to browse and listen to."""
