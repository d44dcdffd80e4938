/** Turns the XML settings files into the settings records that each package owns. */
@NullMarked
package dev.converge.config;

import org.jspecify.annotations.NullMarked;
