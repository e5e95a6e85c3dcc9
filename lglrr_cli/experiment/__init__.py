"""From a config to stored results. A cell is one draw of the data, one method and one setting."""
