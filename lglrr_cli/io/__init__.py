"""Bytes to arrays: tables, array files, images, video and folders."""
