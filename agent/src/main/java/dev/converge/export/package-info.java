/** Reads ServiceNow's XML and JSON export files. */
@NullMarked
package dev.converge.export;

import org.jspecify.annotations.NullMarked;
