/** A stand-in for a ServiceNow instance, with all of its awkward ways. */
@NullMarked
package dev.converge.testkit.servicenow;

import org.jspecify.annotations.NullMarked;
