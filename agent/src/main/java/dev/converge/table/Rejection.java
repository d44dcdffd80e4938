package dev.converge.table;

/** A change that cannot be stored, and why. The reason quotes none of its values. */
public record Rejection(Change change, String reason) {}
