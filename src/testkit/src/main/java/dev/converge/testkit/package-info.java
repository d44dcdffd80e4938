/** Throwaway real servers, the agent as a child process, and generated records. */
@NullMarked
package dev.converge.testkit;

import org.jspecify.annotations.NullMarked;
