"""The open document, fitted models, project files and batches."""
