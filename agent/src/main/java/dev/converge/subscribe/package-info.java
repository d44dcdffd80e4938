/** The role that writes records to a target and answers compares. */
@NullMarked
package dev.converge.subscribe;

import org.jspecify.annotations.NullMarked;
