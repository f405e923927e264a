"""Small services that every feature may use."""
