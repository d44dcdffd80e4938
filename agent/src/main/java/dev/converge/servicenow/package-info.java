/** A ServiceNow instance as a source and as a target, through its REST APIs. */
@NullMarked
package dev.converge.servicenow;

import org.jspecify.annotations.NullMarked;
