"""The project file, and the Project and Build that join the other layers."""
