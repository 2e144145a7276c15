"""Plain data, and the values that users type. Imports from no other layer."""

VERSION = "0.1.0"
